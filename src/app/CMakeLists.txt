add_executable(warren main.cpp)
target_link_libraries(warren PRIVATE warren_cli warren_perf warren_server)
if(NOT WARREN_SANITIZERS)
  # Nothing names the allocator, so the linker must be told to keep it.
  target_link_libraries(warren PRIVATE -Wl,--push-state,--no-as-needed mimalloc -Wl,--pop-state)
endif()

# RabbitMQ's names are in a folder of their own, so that Warren can be installed beside it.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/sbin)
foreach(name rabbitmq-server rabbitmqctl rabbitmq-diagnostics rabbitmq-queues rabbitmq-plugins
             rabbitmq-upgrade)
  file(CREATE_LINK ../bin/warren ${PROJECT_BINARY_DIR}/sbin/${name} SYMBOLIC)
endforeach()
