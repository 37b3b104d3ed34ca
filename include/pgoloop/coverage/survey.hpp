// What a training reached and missed, by program, folder, file and function.
#pragma once

#include "pgoloop/coverage/code_map.hpp"
#include "pgoloop/toolchain/binary.hpp"

namespace pgoloop::coverage {

// Bytes are of machine code. A function that was inlined everywhere has none of its own.
struct Totals {
  std::string path;
  std::size_t functions = 0;
  std::size_t functions_reached = 0;
  std::uint64_t bytes = 0;
  std::uint64_t missed_bytes = 0;
  std::uint64_t cold_bytes = 0;  // which the compiler took for cold, and optimized for size

  void fields(auto& field) {
    field("path", path);
    field("functions", functions);
    field("functions_reached", functions_reached);
    field("bytes", bytes);
    field("missed_bytes", missed_bytes);
    field("cold_bytes", cold_bytes);
  }
};

struct SurveyedFunction {
  std::string name;
  std::string file;  // empty if it is not known
  int line = 0;
  bool reached = false;
  std::uint64_t bytes = 0;
  std::uint64_t cold_bytes = 0;

  void fields(auto& field) {
    field("name", name);
    field("file", file);
    field("line", line);
    field("reached", reached);
    field("bytes", bytes);
    field("cold_bytes", cold_bytes);
  }
};

// Each list starts with the most missed code, but for the programs, which start with the most reached.
struct Survey {
  Totals total;
  std::vector<Totals> programs;
  std::vector<Totals> folders;  // each has the files that are right in it
  std::vector<Totals> files;
  std::vector<SurveyedFunction> functions;

  void fields(auto& field) {
    field("total", total);
    field("programs", programs);
    field("folders", folders);
    field("files", files);
    field("functions", functions);
  }
};

struct Program {
  std::string path;
  std::vector<FunctionSymbol> symbols;
  std::set<std::size_t> compiles;  // empty if they are not known
};

Program read_program(const fs::path& directory, const fs::path& path, const CodeMap& code);

// `reached` has the common_name() of each function with counts, for those that `code` lacks. Unless `paths`
// is empty, only the files and folders that match those patterns are surveyed.
Survey survey(const std::vector<Program>& programs, const CodeMap& code, const std::set<std::string>& reached,
              const Strings& paths);

}  // namespace pgoloop::coverage
