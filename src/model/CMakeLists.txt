testscope_layer(model USES base)
