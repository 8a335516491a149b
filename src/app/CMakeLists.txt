add_executable(warren main.cpp)
target_link_libraries(warren PRIVATE warren_cli warren_migrate warren_perf warren_server allocator)

# RabbitMQ's names are in a folder of their own, so that Warren can be installed beside it.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/sbin)
foreach(name rabbitmq-server rabbitmqctl rabbitmq-diagnostics rabbitmq-queues rabbitmq-plugins
             rabbitmq-upgrade)
  file(CREATE_LINK ../bin/warren ${PROJECT_BINARY_DIR}/sbin/${name} SYMBOLIC)
endforeach()
