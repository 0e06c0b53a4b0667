testscope_layer(analysis USES base model)
