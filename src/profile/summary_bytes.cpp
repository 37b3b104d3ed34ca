#include "summary_bytes.hpp"

#include <llvm/ProfileData/InstrProf.h>
#include <llvm/ProfileData/SampleProf.h>
#include <llvm/Support/DataExtractor.h>

#include "pgoloop/support/error.hpp"

namespace pgoloop::profile {
namespace {

constexpr std::size_t word = sizeof(std::uint64_t);

Error unknown_layout(const Profile& profile) {
  return bad_input("the summary in " + display_path(profile.file) + " has a layout that cannot be mixed",
                   "if it is from an LLVM newer than " LLVM_VERSION_STRING ", build pgoloop with that one");
}

std::uint64_t word_at(std::string_view bytes, std::uint64_t offset) {
  return llvm::DataExtractor(bytes, true, word).getU64(&offset);
}

struct Span {
  std::size_t start = 0;
  std::size_t size = 0;
};

// It follows the header. The counts of a second round have another behind it.
Span indexed_summary(const Profile& profile, const std::string& bytes) {
  namespace indexed = llvm::IndexedInstrProf;
  const auto header = llvm::expectedToOptional(
      indexed::Header::readFromBuffer(reinterpret_cast<const unsigned char*>(bytes.data())));
  if (!header) throw unknown_layout(profile);
  Span span{header->size()};
  for (int left = profile.kind == ProfileKind::ContextSensitiveIr ? 2 : 1; left > 0; --left) {
    const std::size_t at = span.start + span.size;
    span.size += indexed::Summary::getSize(word_at(bytes, at), word_at(bytes, at + word));
  }
  return span;
}

// A row of the table of sections has four words: a type, flags, an offset and a size.
std::size_t summary_row(const Profile& profile, const std::string& bytes) {
  const llvm::DataExtractor data(bytes, true, word);
  std::uint64_t row = 0;
  data.getULEB128(&row);  // magic
  data.getULEB128(&row);  // version
  for (std::uint64_t left = data.getU64(&row); left > 0 && row < bytes.size(); --left, row += 4 * word) {
    if (word_at(bytes, row) == llvm::sampleprof::SecProfSummary) return row;
  }
  throw unknown_layout(profile);
}

}  // namespace

std::string read_summary(const Profile& profile) {
  const std::string bytes = read_file(profile.file);
  if (!is_sampled(profile.kind)) {
    const Span span = indexed_summary(profile, bytes);
    return bytes.substr(span.start, span.size);
  }
  // The flags say whether the profile is preinlined, which a mix may no longer show.
  const std::size_t row = summary_row(profile, bytes);
  return bytes.substr(row + word, word) +
         bytes.substr(word_at(bytes, row + 2 * word), word_at(bytes, row + 3 * word));
}

void replace_summary(const Profile& profile, const std::string& summary) {
  std::string bytes = read_file(profile.file);
  if (is_sampled(profile.kind)) {
    // Its length may differ, so it goes at the end, and its row points there.
    const std::size_t row = summary_row(profile, bytes);
    bytes.replace(row + word, word, summary, 0, word);
    llvm::support::endian::write64le(&bytes[row + 2 * word], bytes.size());
    llvm::support::endian::write64le(&bytes[row + 3 * word], summary.size() - word);
    bytes.append(summary, word);
  } else {
    const Span span = indexed_summary(profile, bytes);
    if (span.size != summary.size()) throw unknown_layout(profile);
    bytes.replace(span.start, span.size, summary);
  }
  write_file(profile.file, bytes);
}

}  // namespace pgoloop::profile
