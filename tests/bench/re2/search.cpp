// search PATTERNS TEXT: for each pattern, how many lines match and how much its first group took.
#include "re2/re2.h"

#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace {

std::vector<std::string> lines_of(const char* path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::vector<std::string> text = lines_of(argv[2]);
  for (const std::string& pattern : lines_of(argv[1])) {
    const RE2 expression(pattern);
    std::size_t matches = 0;
    std::size_t captured = 0;
    for (const std::string& line : text) {
      re2::StringPiece group;
      matches += RE2::PartialMatch(line, expression, &group) ? 1 : 0;
      captured += group.size();
    }
    std::cout << matches << " " << captured << "\n";
  }
}
