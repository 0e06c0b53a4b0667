testscope_layer(otlp USES base net PRIVATE simdjson::simdjson)
testscope_hot(otlp)
