#include "shards.hpp"

#include <fmt/core.h>
#include <algorithm>

#include "folded_samples.hpp"
#include "pgoloop/support/llvm_files.hpp"
#include "pgoloop/support/log_excerpt.hpp"
#include "script_writer.hpp"

namespace pgoloop::profile {
namespace {

// Each run first disassembles the whole binary, so a shard must be worth that.
constexpr std::uint64_t least_stretches_in_shard = 20'000;
constexpr std::uint64_t code_bytes_worth_a_stretch = 50;
// Each sample has many calls, so a part of a long trace shows which contexts are the hottest.
constexpr std::uint64_t samples_to_choose_a_context = 16;
constexpr std::uint64_t samples_to_find_a_stack = 1000;
// Rough estimates, which only decide how many runs start at once.
constexpr std::uint64_t memory_to_start = 100'000'000;
constexpr std::uint64_t memory_for_byte_of_code = 100;
constexpr std::uint64_t memory_for_stretch = 3000;

class BinaryInput {
 public:
  BinaryInput(std::size_t index, const ProfiledBinary& binary, const ProfgenOptions& options,
              fs::path directory)
      : index_(index), binary_(binary), options_(options), directory_(std::move(directory)) {}

  // With stacks, a binary without probes would get a context-sensitive line profile.
  bool uses_stacks() const { return options_.stacks == Stacks::Use && binary_.has_probes; }

  void count_contexts(const LocalSample& sample) {
    // A later sample may have a stack, as when recordings of two kinds come together.
    if (!sample.stack.empty()) start_with(sample);
    if (folded_) folded_->count_contexts(sample);
  }

  void choose_contexts() {
    if (folded_) folded_->keep_contexts(options_.max_contexts);
  }

  void take(const LocalSample& sample) {
    start_with(sample);
    if (writer_) writer_->write(sample);
    if (folded_) folded_->count_stretches(sample);
  }

  void finish(std::vector<Shard>& shards) {
    if (writer_) {
      writer_->flush();
      shards.push_back({index_, writer_->file(), memory_for(0)});
    }
    if (folded_ && folded_->stretches() > 0) write_folded(shards);
  }

 private:
  fs::path script(std::size_t shard) const { return directory_ / fmt::format("{}.{}.script", index_, shard); }

  std::uint64_t code_bytes() const {
    std::uint64_t bytes = 0;
    for (const CodeSegment& segment : binary_.code) bytes += segment.size;
    return bytes;
  }

  std::uint64_t memory_for(std::uint64_t stretches) const {
    return memory_to_start + code_bytes() * memory_for_byte_of_code + stretches * memory_for_stretch;
  }

  bool may_be_folded() const { return uses_stacks() && options_.max_contexts > 0 && binary_.is_x86_64; }

  // Only the first sample has an effect.
  void start_with(const LocalSample& first) {
    if (writer_ || folded_ || !binary_.has_line_tables) return;
    if (!may_be_folded() || first.stack.empty()) {
      writer_.emplace(script(0), binary_, uses_stacks() && !first.stack.empty());
      return;
    }
    auto loaded = load_file(binary_.file);
    if (!loaded)
      throw failure(
          fmt::format("cannot read {}: {}", display_path(binary_.file), loaded.getError().message()));
    file_ = std::move(*loaded);
    std::vector<MachineCode::Segment> segments;
    for (const CodeSegment& segment : binary_.code)
      segments.push_back({segment.address, file_->getBuffer().substr(segment.offset, segment.size)});
    folded_.emplace(MachineCode(segments));
  }

  void write_folded(std::vector<Shard>& shards) const {
    const std::uint64_t stretches = folded_->stretches();
    const std::uint64_t worthwhile =
        std::max(least_stretches_in_shard, code_bytes() / code_bytes_worth_a_stretch);
    const std::uint64_t count = std::max<std::uint64_t>(1, stretches / worthwhile);
    std::vector<ScriptWriter> writers;
    for (std::size_t shard = 0; shard < count; ++shard) writers.emplace_back(script(shard), binary_, true);
    std::uint64_t written = 0;
    folded_->for_each_sample(
        [&](const LocalSample& sample) { writers[written++ * count / stretches].write(sample); });
    for (ScriptWriter& writer : writers) {
      writer.flush();
      shards.push_back({index_, writer.file(), memory_for(stretches / count)});
    }
    if (options_.log.empty()) return;
    append_to_log(options_.log,
                  fmt::format("{}: {} and {} stretches of code, in {}", binary_.file.filename().string(),
                              counted(folded_->contexts(), "context"), stretches, counted(count, "shard")));
  }

  std::size_t index_;
  const ProfiledBinary& binary_;
  const ProfgenOptions& options_;
  fs::path directory_;
  std::optional<ScriptWriter> writer_;
  std::unique_ptr<llvm::MemoryBuffer> file_;
  std::optional<FoldedSamples> folded_;
};

}  // namespace

Shards write_shards(const std::vector<fs::path>& traces, const std::vector<ProfiledBinary>& binaries,
                    const ProfgenOptions& options, const fs::path& directory) {
  constexpr std::uint64_t samples_between_reports = 10'000;
  std::vector<BinaryInput> inputs;
  for (const ProfiledBinary& binary : binaries)
    inputs.emplace_back(inputs.size(), binary, options, directory);
  const auto read_traces = [&](const char* purpose, void (BinaryInput::*take)(const LocalSample&),
                               std::uint64_t samples_before_thinning) {
    std::uint64_t samples = 0;
    TraceSplitter splitter(binaries, [&](std::size_t binary, const LocalSample& sample) {
      (inputs[binary].*take)(sample);
      if (++samples % samples_between_reports == 0)
        options.progress(fmt::format("{}: {} samples", purpose, samples));
    });
    splitter.thin_out(samples_before_thinning);
    for (const fs::path& trace : traces) splitter.add(trace, options.if_truncated);
    return splitter.survey();
  };

  if (std::ranges::any_of(inputs, &BinaryInput::uses_stacks)) {
    const std::uint64_t samples = options.max_contexts > 0
                                      ? samples_to_choose_a_context * options.max_contexts
                                      : samples_to_find_a_stack;
    read_traces("choosing contexts", &BinaryInput::count_contexts, samples);
    for (BinaryInput& input : inputs) input.choose_contexts();
  }
  Shards shards{read_traces("reading", &BinaryInput::take, UINT64_MAX)};
  for (BinaryInput& input : inputs) input.finish(shards.all);
  return shards;
}

}  // namespace pgoloop::profile
