testscope_layer(ingest USES base model net otlp store)
testscope_hot(ingest)
