testscope_layer(net USES base PRIVATE Boost::url CURL::libcurl OpenSSL::SSL grpc)
