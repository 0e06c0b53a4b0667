testscope_layer(store
  USES base model
  PUBLIC absl::btree
  PRIVATE PostgreSQL::PostgreSQL SQLite3::SQLite3)

file(GLOB migrations CONFIGURE_DEPENDS migrations/*.sql)
testscope_embed(store store::GetMigrationFiles ${CMAKE_CURRENT_SOURCE_DIR}/migrations ${migrations})
testscope_hot(store)
