#include "bazel_results.hpp"

#include <fmt/core.h>

#include <deque>

#include "pgoloop/source/source_tree.hpp"
#include "pgoloop/toolchain/bazel_flags.hpp"

namespace pgoloop::buildsys {
namespace {

void copy_if_there(const fs::path& from, const fs::path& to) {
  if (!fs::is_regular_file(from) || fs::exists(to)) return;
  fs::create_directories(to.parent_path());
  fs::copy_file(from, to);
  fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
}

class BinDirectory {
 public:
  BinDirectory(fs::path execution_root, fs::path build)
      : root_(std::move(execution_root)), build_(std::move(build)) {}

  // Empty unless it is below "bazel-out/CONFIGURATION/bin".
  fs::path place_of(const std::string& file) const {
    const std::size_t bin = file.find("/bin/");
    return file.starts_with("bazel-out/") && bin != std::string::npos ? build_ / file.substr(bin + 5)
                                                                      : fs::path();
  }

  void add(const std::string& file) {
    if (const fs::path place = place_of(file); !place.empty()) add_at(root_ / file, place);
  }

 private:
  // A file that is there already becomes a link to it, as in bazel-bin.
  void add_at(const fs::path& from, const fs::path& to) {
    if (!fs::exists(from) || fs::exists(to)) return;
    if (fs::is_directory(from)) {
      for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
        // It has absolute paths into Bazel's own tree, and programs prefer it to the folder.
        if (entry.path().filename() != "MANIFEST") add_at(entry.path(), to / entry.path().filename());
      }
      return;
    }
    const auto [first, is_new] = places_.try_emplace(fs::canonical(from), to);
    if (is_new) return copy_if_there(from, to);
    fs::create_directories(to.parent_path());
    fs::create_symlink(first->second.lexically_relative(to.parent_path()), to);
  }

  fs::path root_;
  fs::path build_;
  std::map<fs::path, fs::path> places_;
};

// Runs compiles and backends again, here and uncached, for their remarks. Those count only if the
// object comes out the same as Bazel's.
class RecordingPass {
 public:
  RecordingPass(const BuildRequest& request, fs::path execution_root)
      : request_(request), root_(std::move(execution_root)) {}

  void add(const BazelAction& action, shim::CommandRecord& record) {
    if (std::ssize(running_) >= job_count(request_.host)) finish_one();
    const std::string name = std::to_string(++count_);
    record.remarks = request_.tree.remarks() / (name + ".yaml");
    const fs::path stem = request_.tree.scratch() / name;
    Strings argv = action.argv;
    for (std::size_t i = 1; i < argv.size(); ++i) {
      if (argv[i - 1] == "-o") argv[i] = stem.string() + ".o";
      if (argv[i - 1] == "-MF") argv[i] = "/dev/null";
      if (argv[i].starts_with("-fthin-link-bitcode="))
        argv[i] = "-fthin-link-bitcode=" + stem.string() + ".index";
    }
    for (const std::string& flag : request_.options.prelink_flags()) {
      if (is_recording_flag(flag)) argv.push_back(flag);
    }
    if (request_.options.profile) argv.emplace_back("-fdiagnostics-show-hotness");
    argv.push_back("-foptimization-record-file=" + record.remarks);
    // Not in the build's log, where warnings are counted. Bazel sets $PWD so.
    argv.insert(argv.begin(), {"env", "PWD=/proc/self/cwd"});
    running_.emplace_back(ProcessSpec{argv, root_, {}, request_.tree.root / "recording.log"}, stem,
                          root_ / action.outputs.front(), record.remarks);
  }

  Strings finish() {
    while (!running_.empty()) finish_one();
    if (differing_.empty()) return {};
    return {fmt::format(
        "the pass that records inline decisions gave other code than Bazel for {}, first {}; see {}",
        counted(differing_.size(), "object"), differing_.front(),
        display_path(request_.tree.root / "recording.log"))};
  }

 private:
  struct Repeat {
    Repeat(const ProcessSpec& spec, const fs::path& stem, fs::path bazels, fs::path remarks_file)
        : process(spec),
          object(stem.string() + ".o"),
          original(std::move(bazels)),
          remarks(std::move(remarks_file)) {}
    Process process;
    fs::path object;
    fs::path original;
    fs::path remarks;
  };

  void finish_one() {
    Repeat& repeat = running_.front();
    const bool ran = repeat.process.wait_for({}, request_.tick)->ok();
    if (!ran || !fs::exists(repeat.original) || hash_file(repeat.object) != hash_file(repeat.original)) {
      differing_.push_back(repeat.original.lexically_relative(root_));
      fs::remove(repeat.remarks);
    }
    fs::remove(repeat.object);
    fs::remove(repeat.object.replace_extension(".index"));
    running_.pop_front();
  }

  const BuildRequest& request_;
  fs::path root_;
  std::deque<Repeat> running_;
  int count_ = 0;
  Strings differing_;
};

}  // namespace

Strings keep_results(const BuildRequest& request, const fs::path& execution_root,
                     const std::vector<BazelAction>& actions, const Strings& wanted_files) {
  const shim::TreeLayout& tree = request.tree;
  const auto mirror = [&](const std::string& file) {
    copy_if_there(execution_root / file, tree.source() / file);
  };
  BinDirectory bin(execution_root, tree.build());
  RecordingPass recording(request, execution_root);
  std::string commands;
  std::string reads;
  for (const BazelAction& action : actions) {
    if (action.is_link() || action.mnemonic == "SolibSymlink") bin.add(action.outputs.front());
    std::optional<shim::CommandRecord> record = record_of(action, tree.source());
    if (!record) continue;
    if (action.is_link()) record->output = bin.place_of(action.outputs.front());
    if (request.guide.reach == shim::Reach::None) record->treatment = shim::Treatment::Plain;
    if (action.is_compile()) mirror(action.outputs.front());
    for (const std::string& input : action.inputs) {
      if (matches_any({"*.o", "*.a", "*.lo", "*.params"}, input)) mirror(input);
    }
    for (const char* flag : {"-fauto-profile=", "-fprofile-use=", "-fprofile-sample-use="})
      mirror(action.value_of(flag).value_or(""));
    for (const std::string& output : action.outputs) {
      if (output.ends_with(".d") && fs::exists(execution_root / output))
        reads += shim::encode(shim::Reads{execution_root, read_file(execution_root / output)});
    }
    const bool inlines =
        record->kind == shim::CommandKind::Compile || record->kind == shim::CommandKind::Backend;
    if (request.options.record_inlines && inlines) recording.add(action, *record);
    // It may be a wrapper that runs only in the execution root.
    record->argv.front() = request.toolchain.clang;
    commands += encode(*record);
  }
  for (const std::string& file : wanted_files) bin.add(file);
  for (const std::string& file : wanted_files) bin.add(file + ".runfiles");
  write_file(tree.commands(), commands);
  write_file(tree.reads(), reads);
  return recording.finish();
}

}  // namespace pgoloop::buildsys
