#include "pgoloop/workflows/uploads.hpp"

#include <fmt/core.h>

#include "pgoloop/profile/trace.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::workflows {

store::KnownBinary register_binary(const fs::path& store_root, const fs::path& file,
                                   FramePointers frame_pointers) {
  const profile::ProfiledBinary opened = profile::open_binary(file);
  if (opened.build_id.empty())
    throw bad_input(display_path(file) + " has no build id", "link it with -Wl,--build-id");
  if (!opened.has_line_tables) {
    throw bad_input(display_path(file) + " has no debug information",
                    "register the file from before stripping, built with -gline-tables-only or more");
  }
  store::KnownBinary binary{opened.build_id, file.filename(), file, frame_pointers == FramePointers::Kept};
  store::Store store(store_root, store::Purpose::Create);
  const FileLock in_use = store.lock(LockMode::Shared);
  store::register_binary(store, binary);
  return binary;
}

Receipt accept_upload(store::Store& store, const fs::path& trace, const Hash& content,
                      const std::vector<store::KnownBinary>& binaries) {
  if (!profile::is_trace(trace)) {
    throw bad_input("the upload is no trace of branch samples",
                    "send what 'pgoloop record' wrote, or the text of 'perf script'");
  }
  std::vector<profile::ProfiledBinary> opened;
  for (const store::KnownBinary& binary : binaries) opened.push_back(profile::open_binary(binary.file));
  profile::TraceSplitter counter(opened);
  counter.add(trace, profile::IfTruncated::Refuse);
  const profile::TraceSurvey survey = counter.survey();
  Strings sampled;
  for (std::size_t i = 0; i < binaries.size(); ++i) {
    if (survey.binaries[i].samples > 0 && opened[i].has_line_tables) sampled.push_back(binaries[i].build_id);
  }
  if (sampled.empty()) {
    throw bad_input(fmt::format("none of the upload's {} is in {} with debug information",
                                counted(survey.samples, "sample"), printable(binaries.front().name)),
                    "record for longer, while the program is busy, and a binary from a sampling recipe");
  }
  const bool is_new = add_upload(store, trace, content, sampled, survey.samples_in_binaries);
  return {.samples = survey.samples_in_binaries, .duplicate = !is_new, .density = survey.density};
}

profile::Density density_of_pending(const store::Store& store, int min_density) {
  const std::vector<store::Upload> uploads = pending_uploads(store);
  std::set<std::string> build_ids;
  for (const store::Upload& upload : uploads)
    build_ids.insert(upload.build_ids.begin(), upload.build_ids.end());
  std::vector<profile::ProfiledBinary> opened;
  for (const std::string& build_id : build_ids) {
    if (const auto binary = find_binary(store, build_id))
      opened.push_back(profile::open_binary(binary->file));
  }
  profile::TraceSplitter counter(opened);
  profile::Density density{.wanted = min_density};
  for (const store::Upload& upload : uploads) {
    counter.add(store.checked_object(upload.trace), profile::IfTruncated::Refuse);
    density = counter.survey().held_to(min_density);
    if (density.is_enough()) break;
  }
  return density;
}

}  // namespace pgoloop::workflows
