# What `cmake --install` puts under the prefix, and so what the packages contain.
install(TARGETS testscope)
install(FILES packaging/testscope.service DESTINATION lib/systemd/system)
install(FILES packaging/testscope.sysusers DESTINATION lib/sysusers.d RENAME testscope.conf)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})

add_custom_target(shell_files ALL)

# testscope_install_output(DIRECTORY NAME ARGUMENTS)
#
# Installs what the executable prints with these arguments.
function(testscope_install_output directory name arguments)
  set(file ${PROJECT_BINARY_DIR}/generated/${name})
  add_custom_command(OUTPUT ${file} COMMAND testscope ${arguments} > ${file} DEPENDS testscope)
  target_sources(shell_files PRIVATE ${file})
  install(FILES ${file} DESTINATION ${directory})
endfunction()

# testscope_install_link(DIRECTORY NAME TARGET)
function(testscope_install_link directory name target)
  set(link ${PROJECT_BINARY_DIR}/generated/${directory}/${name})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${target} ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION ${directory})
endfunction()

set(bash_completions ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
set(fish_completions ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

testscope_install_output(${CMAKE_INSTALL_MANDIR}/man1 testscope.1 manual)
testscope_install_output(${bash_completions} testscope "completion;bash")
testscope_install_output(${fish_completions} testscope.fish "completion;fish")
testscope_install_output(${CMAKE_INSTALL_DATADIR}/zsh/site-functions _testscope "completion;zsh")

testscope_install_link(${CMAKE_INSTALL_BINDIR} otel-test testscope)
testscope_install_link(${CMAKE_INSTALL_MANDIR}/man1 otel-test.1 testscope.1)
testscope_install_link(${bash_completions} otel-test testscope)
testscope_install_link(${fish_completions} otel-test.fish testscope.fish)
