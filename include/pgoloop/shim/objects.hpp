// Knows object files by their content, since builds move, copy, archive and delete them.
#pragma once

#include "pgoloop/shim/protocol.hpp"

namespace pgoloop::shim {

struct ObjectId {
  std::string file;  // the object, or the archive that has it
  std::string hash;
  std::string fingerprint;

  void fields(const auto& visit) {
    visit("file", file);
    visit("hash", hash);
    visit("fingerprint", fingerprint);
  }
};

// A hash of an ELF file's code and constants, which strip and objcopy leave as they are. Empty if it has
// none.
std::string fingerprint_of(const fs::path& file);
// False for another processor's ELF file. Only the start of the file is needed.
bool is_for_this_machine(std::string_view bytes);

// Of an object or an archive. Members for another processor are left out.
std::vector<ObjectId> objects_in(const fs::path& file);
// Those that a link took from this build.
std::vector<ObjectId> objects_of(const TreeLayout& tree, const CommandRecord& link);

// The files that a linker's arguments name, with static libraries looked up.
std::vector<fs::path> input_files(Strings arguments, const fs::path& directory);
// The same for a link that the shim ran, with the linker's own response files read.
std::vector<fs::path> input_files(const CommandRecord& link);
// A compiler's or linker's command line, with -Wl and -Xlinker taken off.
Strings as_linker_words(const Strings& argv);

// It makes an object, as with -r.
bool is_partial_link(const CommandRecord& link);

}  // namespace pgoloop::shim
