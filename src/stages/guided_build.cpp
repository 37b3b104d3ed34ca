#include "guided_build.hpp"

#include <fmt/format.h>

#include "pgoloop/reference/differences.hpp"
#include "pgoloop/reference/guidance.hpp"
#include "pgoloop/shim/compiler_call.hpp"
#include "pgoloop/toolchain/libraries.hpp"

namespace pgoloop::stages {

namespace {

constexpr int max_tries = 12;

reference::Products products_of(const Build& build, const shim::TreeLayout& tree,
                                const buildsys::BuildSettings& settings) {
  reference::Products products;
  products.is_left_out_of_lto = [tree, patterns = settings.no_lto](const shim::CommandRecord& compile) {
    return is_covered_by(patterns, unit_of(tree, compile));
  };
  for (const Binary& binary : build.binaries) {
    const fs::path file = build.file_of(binary);
    products.binaries.push_back({.file = file,
                                 .fingerprint = shim::fingerprint_of(file),
                                 .interface = reference::read_interface(file),
                                 .wants_own_linker = is_covered_by(settings.own_linker, binary.path)});
  }
  for (const std::string& file : reference::read_inventory(tree)) {
    if (!file.ends_with(".a")) continue;
    for (const shim::ObjectId& object : shim::objects_in(tree.root / file))
      products.archived.push_back(object);
  }
  return products;
}

// A library that [build] outputs leaves out is built as in the reference.
Strings notes_on_plain_libraries(const Build& build) {
  std::set<fs::path> outputs;
  for (const Binary& binary : build.binaries) outputs.insert(build.file_of(binary));
  std::set<std::string> plain;
  for (const fs::path& output : outputs) {
    for (const auto& [name, file] : private_libraries(output)) {
      const auto built = relative_inside(file, build.directory);
      if (built && !outputs.contains(file)) plain.insert(*built);
    }
  }
  if (plain.empty()) return {};
  return {"the outputs load libraries that are not optimized, since [build] outputs leaves them out: " +
          join_first({plain.begin(), plain.end()}, 5)};
}

// The flag that tells this build from a plain one, apart from LTO.
std::string profile_flag(const OptionSet& options) {
  for (const std::string& flag : options.without_lto().prelink_flags()) {
    if (shim::starts_with_any(flag, {"-fprofile-", "-fcs-profile", "-fpseudo-probe", "-fdebug-info-for"}))
      return flag.substr(0, flag.find('='));
  }
  return "pgoloop's flags";
}

class Tries {
 public:
  Tries(const Builder& builder, const OptionSet& options, const Build& reference, Workplace& place)
      : builder_(builder),
        options_(options),
        place_(place),
        guidance_(reference::LinkGraph(tree_of(place.store, reference)),
                  products_of(reference, tree_of(place.store, reference), builder.setup.plan.build),
                  options) {}

  buildsys::BuildResult run() {
    Try last = build();
    while (last.failure && count_ < max_tries && guidance_.mend(*last.failure)) last = build();
    // The build may have done without what failed to link. If that matters, verify says so.
    if (last.built) return accepted(*last.built);
    throw diagnosis(*last.error, *last.failure);
  }

 private:
  struct Try {
    std::optional<buildsys::BuildResult> built;
    std::optional<Error> error;
    std::optional<reference::Failure> failure;
  };

  // Staleness is read from the log, so each try has its own.
  void clear_tree() const {
    for (const fs::directory_entry& entry : fs::directory_iterator(place_.directory)) {
      if (!entry.path().filename().string().starts_with("log")) remove_tree(entry);
    }
    fs::copy_file(place_.log, fmt::format("{}.{}", place_.log.string(), count_));
    fs::resize_file(place_.log, 0);
  }

  Try build() {
    if (count_ > 0) clear_tree();
    ++count_;
    Try outcome;
    try {
      const buildsys::Guide guide{shim::Reach::Guided, guidance_.guide(), !guidance_.all_turn_lto_off()};
      outcome.built = builder_.build(place_, options_, guide);
    } catch (const Error& error) {
      if (error.status() != ExitStatus::Failed || !fs::exists(tree_.commands())) throw;
      outcome.error = error;
    }
    outcome.failure = guidance_.broken_link(shim::read_attempts(tree_.commands()));
    if (!outcome.failure && outcome.error) outcome.failure = reference::Failure{outcome.error->what()};
    return outcome;
  }

  // A fault that hits every file, such as a profile that clang cannot read, is no file's own.
  buildsys::BuildResult accepted(buildsys::BuildResult built) const {
    const shim::CommandRecord* fallen = nullptr;
    for (const shim::CommandRecord& command : built.commands) {
      if (command.kind != shim::CommandKind::Compile) continue;
      if (has_profile(command.treatment)) return built;
      if (!command.why.empty()) fallen = &command;
    }
    if (fallen == nullptr) {
      throw refusal(
          "no compile got pgoloop's flags, since none was seen to reach an output",
          "name a program that is built from C or C++ in outputs under [build], or set verify = false");
    }
    throw failure(
        fmt::format("no file could be built with {}; for {}, {}", profile_flag(options_),
                    printable(unit_of(tree_, *fallen)), fallen->why),
        "check the profile, the LLVM options and no_profile under [build], or choose another recipe");
  }

  // One more build tells whether LTO is to blame.
  Error diagnosis(const Error& error, const reference::Failure& failure) {
    if (reference::is_beyond_mending(failure.text)) return error;
    const std::string log = display_path(fmt::format("{}.{}", place_.log.string(), count_));
    bool needs_lto_off = false;
    if (options_.lto != Lto::None) {
      guidance_.turn_lto_off();
      needs_lto_off = build().built.has_value();
    }
    const std::string fix =
        needs_lto_off
            ? R"(list the sources whose objects that step takes in no_lto under [build], or set lto = "none")"
            : "list the sources of what fails in no_profile under [build], or leave its program out of "
              "outputs there";
    return pgoloop::failure(
        fmt::format("{}\n  it builds with the project's own flags, and fails with {}", error.what(),
                    needs_lto_off ? "-flto=thin" : profile_flag(options_)),
        fix + "; the whole log is in " + (options_.lto != Lto::None ? log : display_path(place_.log)));
  }

  const Builder& builder_;
  const OptionSet& options_;
  Workplace& place_;
  shim::TreeLayout tree_{place_.directory};
  reference::Guidance guidance_;
  int count_ = 0;
};

}  // namespace

buildsys::BuildResult guided_build(const Builder& builder, const OptionSet& options, const Build& reference,
                                   Workplace& place) {
  if (!builder.setup.plan.build.outputs.empty()) place.note(notes_on_plain_libraries(reference));
  return Tries(builder, options, reference, place).run();
}

}  // namespace pgoloop::stages
