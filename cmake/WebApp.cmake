# testscope_embed_web_app(TARGET FUNCTION)
#
# Bundles web/ and embeds the gzipped files that web/build.js writes; see testscope_embed.
function(testscope_embed_web_app target function)
  find_program(NODE_EXECUTABLE node REQUIRED)
  find_program(NPM_EXECUTABLE npm REQUIRED)
  execute_process(COMMAND ${NODE_EXECUTABLE} -p process.versions.node
    OUTPUT_VARIABLE node_version OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(node_version VERSION_LESS 26)
    message(FATAL_ERROR
      "Testscope requires Node.js 26 or later, but ${NODE_EXECUTABLE} is version ${node_version}.")
  endif()
  set(web ${PROJECT_SOURCE_DIR}/web)
  set(directory ${PROJECT_BINARY_DIR}/web)
  set(files app.css app.js offline.html served.html site.html)
  list(TRANSFORM files REPLACE "(.+)" "${directory}/\\1.gz")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/src/*)
  # ./dev leaves the same copy of the lock file after it installs.
  set(installed "cmp -s package-lock.json node_modules/.installed")
  set(install "\"$0\" ci --silent --include=dev && cp package-lock.json node_modules/.installed")
  add_custom_command(
    OUTPUT ${files}
    COMMAND sh -c "${installed} || (${install})" ${NPM_EXECUTABLE}
    COMMAND ${NODE_EXECUTABLE} build.js ${directory}
    DEPENDS ${sources} ${web}/build.js ${web}/package-lock.json ${web}/tsconfig.json
    WORKING_DIRECTORY ${web}
    COMMENT "Bundling the web app"
    VERBATIM)
  testscope_embed(${target} ${function} ${directory} ${files})
endfunction()
