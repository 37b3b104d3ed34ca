cmake_minimum_required(VERSION 3.16)
project(calc CXX)
set(CMAKE_CXX_STANDARD 17)

add_library(language STATIC src/lexer.cpp src/parser.cpp src/tree.cpp src/value.cpp)
add_executable(calc src/main.cpp)
target_link_libraries(calc PRIVATE language)
install(TARGETS calc)
