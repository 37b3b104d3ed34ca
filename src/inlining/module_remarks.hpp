// The inliners' remarks on one module. There can be hundreds of thousands, and names make up most of
// each, so a name is kept once and known by its number.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pgoloop/support/files.hpp"
#include "pgoloop/toolchain/inline_record.hpp"

namespace pgoloop::inlining {

using TextId = std::uint32_t;

struct RemarkFrame {
  TextId function = 0;
  int line = 0;  // from the function's first
  int column = 0;
  int discriminator = 0;
};

struct SourcePlace {
  TextId file = 0;
  int line = 0;
  int column = 0;
};

struct Remark {
  bool inlined = false;
  // A refusal does not say whether the early or the main run of the CGSCC inliner made it.
  std::optional<Inliner> inliner;
  TextId caller = 0;
  TextId callee = 0;
  SourcePlace call;
  SourcePlace caller_start;
  SourcePlace callee_start;
  std::uint32_t first_frame = 0;
  std::uint32_t frame_count = 0;  // none for a refusal
  std::optional<std::int64_t> cost;
  std::optional<std::int64_t> threshold;
  std::optional<std::uint64_t> hotness;
  TextId reason = 0;
  TextId detail = 0;
};

struct ModuleRemarks {
  Strings texts = {""};
  std::vector<RemarkFrame> frames;
  std::vector<Remark> remarks;  // in the order made
  std::string fault;            // such as "are truncated"; empty if the file was whole

  std::span<const RemarkFrame> chain_of(const Remark& remark) const {
    return std::span(frames).subspan(remark.first_frame, remark.frame_count);
  }
};

// From a YAML file of clang's or lld's.
ModuleRemarks parse_remarks(const fs::path& file);

// Fills in each remark's inliner.
void name_inliners(ModuleRemarks& module, bool early_inliner_ran);

}  // namespace pgoloop::inlining
