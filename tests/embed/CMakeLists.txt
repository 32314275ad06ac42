# A user's project, which tests/test_install.py builds against an installed qc.
cmake_minimum_required(VERSION 3.25)
project(user C)
find_package(qc 0.1 REQUIRED)
find_package(Threads REQUIRED)
add_executable(api api.c)
target_compile_options(api PRIVATE -std=c99 -Wall -Wextra -Werror -pedantic)
target_link_libraries(api PRIVATE qc::qc Threads::Threads)
