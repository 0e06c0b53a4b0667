testscope_layer(export USES base model net api)
