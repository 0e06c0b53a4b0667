testscope_layer(runners USES base model formats PRIVATE pugixml::pugixml)
testscope_embed(runners runners::GetPytestPluginFiles ${CMAKE_CURRENT_SOURCE_DIR}/adapters
  ${CMAKE_CURRENT_SOURCE_DIR}/adapters/testscope_pytest_adapter.py)
file(GLOB plugins CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/reporters/plugins/*.[cm]js
  ${PROJECT_SOURCE_DIR}/reporters/plugins/*.rb)
testscope_embed(runners runners::GetRunnerPluginFiles ${PROJECT_SOURCE_DIR}/reporters/plugins
  ${plugins})
testscope_cold(runners)
