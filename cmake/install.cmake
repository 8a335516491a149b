include(GNUInstallDirs)

# RabbitMQ's names stay off the PATH, so that Warren can be installed beside it.
install(TARGETS warren DESTINATION lib/warren/bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/sbin DESTINATION lib/warren)
set(staging ${PROJECT_BINARY_DIR}/staging)
file(MAKE_DIRECTORY ${staging}/bin)
file(CREATE_LINK ../lib/warren/bin/warren ${staging}/bin/warren SYMBOLIC)
install(DIRECTORY ${staging}/bin DESTINATION .)

# These are written only when they are installed, since that runs the program a hundred times.
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND python3
  [[${PROJECT_SOURCE_DIR}/packaging/describe.py]] [[$<TARGET_FILE:warren>]] [[${staging}]])")
install(FILES ${staging}/warren.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${staging}/warren DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${staging}/_warren DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES ${staging}/warren.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY packaging/containers packaging/etc DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging
        PATTERN .env EXCLUDE)
install(FILES packaging/haproxy.cfg DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging)
