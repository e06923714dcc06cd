cmake_minimum_required(VERSION 3.20)
project(bits LANGUAGES CXX)

execute_process(COMMAND hclopt --plugin-flags OUTPUT_VARIABLE flags COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(flags UNIX_COMMAND "${flags}")

add_library(bits MODULE bits.cpp)
target_compile_options(bits PRIVATE ${flags})
target_link_options(bits PRIVATE ${flags})
