// An interpreter for a tiny language: calc SCRIPT...
#include <fstream>
#include <iostream>

#include "parser.hpp"

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    try {
      std::ifstream file(argv[i]);
      if (!file) throw std::runtime_error("cannot read it");
      const Program program = parse({std::istreambuf_iterator<char>(file), {}});
      Variables variables(program.variable_count);
      program.body->run(variables);
    } catch (const std::exception& error) {
      std::cerr << argv[i] << ": " << error.what() << "\n";
      return 1;
    }
  }
}
