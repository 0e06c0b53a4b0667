testscope_layer(formats USES base model PRIVATE pugixml::pugixml simdjson::simdjson)
testscope_hot(formats)
