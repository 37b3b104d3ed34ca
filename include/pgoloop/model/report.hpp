// What a generation's stages found out. `show --json` prints these members, and SQL views read them,
// so a name that has been released must stay.
#pragma once

#include <algorithm>

#include "pgoloop/collect/time_shares.hpp"
#include "pgoloop/model/audit.hpp"
#include "pgoloop/model/build.hpp"
#include "pgoloop/model/inlines.hpp"
#include "pgoloop/model/speed.hpp"
#include "pgoloop/model/training.hpp"
#include "pgoloop/reference/verification.hpp"

namespace pgoloop {

struct PhaseFlags {
  Strings prelink;
  Strings postlink;

  void fields(auto& field) {
    field("prelink", prelink);
    field("postlink", postlink);
  }
};

// A build that stopped before training, for other machines to train.
struct BundleReport {
  std::optional<fs::path> file;
  int round = 0;
  fs::path build_directory;

  void fields(auto& field) {
    field("file", file);
    field("round", round);
    field("build_dir", build_directory);
  }
};

struct BoltedBinary {
  fs::path path;
  std::string linked_build_id;  // from before the rewrite, which is how `install` knows its copy
  Hash counts;
  std::optional<Strings> options;  // all that llvm-bolt got; the store's first format did not keep them

  void fields(auto& field) {
    field("path", path);
    field("linked_build_id", linked_build_id);
    field("counts", counts);
    field.if_set("options", options);
  }
};

// The build with the project's own flags.
struct ReferenceReport {
  StageId stage{};
  fs::path directory;  // from the store
  std::vector<Binary> outputs;

  void fields(auto& field) {
    field("stage", stage);
    field("build_dir", directory);
    field("outputs", outputs);
  }
};

// A member is empty if the generation did not get to its stage, or has none.
struct Report {
  std::vector<Binary> outputs;
  Strings notes;
  std::optional<std::int64_t> uploads;
  std::optional<std::vector<SamplingReport>> sampling;
  std::optional<std::vector<Reach>> reach;
  std::optional<Strings> left_out_of_training;                  // outputs, by `programs`
  std::optional<std::vector<PartialProfile>> program_profiles;  // what the profile was merged from
  std::optional<Hash> flat_profile;                             // what the preinliner was given
  std::optional<Hash> unshaped_profile;  // before a setting had it flattened or trimmed
  std::optional<BundleReport> bundle;
  std::optional<PhaseFlags> flags;
  std::optional<InlineRecord> inlines;
  std::optional<ReplayReport> replay;
  std::optional<Audit> audit;
  std::optional<ReferenceReport> reference;
  std::optional<pgoloop::reference::Verification> verify;
  std::optional<StalenessReport> staleness;
  std::optional<std::vector<BoltedBinary>> bolt;
  std::optional<fs::path> unstripped_directory;     // from the store
  std::optional<collect::TimeShares> time;          // once it has been asked for
  std::optional<SpeedReport> speed_over_reference;  // the last that was measured

  std::uint64_t code_bytes() const { return code_sizes(outputs).total(); }

  // Among the notes. Those on an earlier round's samples are moot if the last round's are dense.
  Strings doubts_about_profile() const {
    const bool is_dense = sampling && std::ranges::all_of(*sampling, &SamplingReport::dense);
    Strings doubts;
    for (const std::string& note : notes) {
      if (note.starts_with(poor_training_mark) || (!is_dense && contains(note, thin_samples_mark)))
        doubts.push_back(note);
    }
    return doubts;
  }

  void fields(auto& field) {
    field("outputs", outputs);
    field("notes", notes);
    field.if_set("uploads", uploads);
    field.if_set("sampling", sampling);
    field.if_set("reach", reach);
    field.if_set("left_out_of_training", left_out_of_training);
    field.if_set("program_profiles", program_profiles);
    field.if_set("flat_profile_hash", flat_profile);
    field.if_set("unshaped_profile_hash", unshaped_profile);
    field.if_set("bundle", bundle);
    field.if_set("flags", flags);
    field.if_set("inlines", inlines);
    field.if_set("replay", replay);
    field.if_set("audit", audit);
    field.if_set("reference", reference);
    field.if_set("verify", verify);
    field.if_set("staleness", staleness);
    field.if_set("bolt", bolt);
    field.if_set("unstripped_dir", unstripped_directory);
    field.if_set("time", time);
    field.if_set("speed_over_reference", speed_over_reference);
  }
};

}  // namespace pgoloop
