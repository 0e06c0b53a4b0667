testscope_layer(report
  USES base model analysis
  PRIVATE PkgConfig::libutf8proc PkgConfig::libzip PkgConfig::xlsxwriter)
