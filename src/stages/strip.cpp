// The post-link step that moves each binary's symbols and debug information to a file of their own.
#include <fmt/core.h>

#include "pgoloop/stages/build.hpp"
#include "pgoloop/stages/post_link.hpp"

namespace pgoloop::stages {
namespace {

struct Strip {
  static constexpr const char* kind = "rewrite";
  using Output = Build;

  const Setup& setup;
  const Build& build;

  std::string name() const { return "strip"; }
  void key(Key& key) const {
    key("the build", build.stage);
    key("llvm-objcopy", setup.toolchain.identity_of("llvm-objcopy"));
  }
  Change what_changed(const Earlier&, const Build& stripped) const {
    return damage_to(stripped, setup.files);
  }

  Build run(Workplace& place) const {
    const PostLinkTools tools{setup.toolchain, place.log, place.tick};
    place.summarize(counted(build.binaries.size(), "debug file"));
    return rewritten_copy(build, place, [&](const Binary&, const fs::path& copy) {
      const fs::path debug_file = copy.string() + ".debug";
      // It may be a link to a file that the project's own build made, which must stay as it is.
      fs::remove(debug_file);
      tools.strip(copy, debug_file);
    });
  }
};

class StripStep : public PostLinkStep {
 public:
  bool is_enabled(const Plan& plan) const override { return plan.strip; }

  Strings stage_names(const Plan&) const override { return {"strip"}; }

  Build run(engine::Job& job, const Setup& setup, const Build& build, Report& report) const override {
    Build stripped = job.run(Strip{setup, build});
    report.unstripped_directory = build.directory.lexically_relative(job.store().root());
    return stripped;
  }

  Strings repeat(const Installation& installation, const fs::path& file) const override {
    const bool is_stripped_already = function_sizes(file).empty();
    const std::string id = inspect_binary(file)->build_id;
    if (is_stripped_already || id.empty()) return {};
    // Debuggers look there for the file that goes with a build id.
    const std::string debug_file =
        fmt::format("usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
    installation.tools.strip(file, installation.staging / debug_file);
    return {debug_file};
  }
};

}  // namespace

const PostLinkStep& strip_step() {
  static const StripStep step;
  return step;
}

}  // namespace pgoloop::stages
