testscope_layer(server USES base model net otlp app api)

include(${PROJECT_SOURCE_DIR}/cmake/WebApp.cmake)
testscope_embed_web_app(server server::GzippedWebFiles)
