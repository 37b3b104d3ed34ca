#include "bitcode.hpp"

#include <llvm/Bitcode/LLVMBitCodes.h>
#include <llvm/Bitstream/BitstreamReader.h>

namespace pgoloop::shim {
namespace {

constexpr std::string_view magic = "BC\xc0\xde";

struct Record {
  unsigned code = 0;
  llvm::SmallVector<std::uint64_t> numbers;
  llvm::StringRef blob;
};

// Passes over the blocks inside it. False if it is damaged.
bool for_each_record(llvm::BitstreamCursor& cursor, unsigned block,
                     llvm::function_ref<void(const Record&)> visit) {
  if (llvm::errorToBool(cursor.EnterSubBlock(block))) return false;
  while (const auto entry = llvm::expectedToOptional(cursor.advanceSkippingSubblocks())) {
    if (entry->Kind != llvm::BitstreamEntry::Record) return entry->Kind == llvm::BitstreamEntry::EndBlock;
    Record record;
    if (llvm::errorToBool(cursor.readRecord(entry->ID, record.numbers, &record.blob).moveInto(record.code)))
      break;
    visit(record);
  }
  return false;
}

// The modules come first, and name their functions by places in the string table that follows.
class Outliner {
 public:
  void read_module(const Record& record) {
    constexpr std::size_t is_declaration = 4;
    const auto& numbers = record.numbers;
    if (record.code == llvm::bitc::MODULE_CODE_FUNCTION && numbers.size() > is_declaration &&
        numbers[is_declaration] == 0)
      names_.emplace_back(numbers[0], numbers[1]);
    if (record.code == llvm::bitc::MODULE_CODE_HASH && numbers.size() >= 2)
      outline.promotion_number = numbers[0] << 32 | numbers[1];
  }

  void read_string_table(const Record& record) {
    // A leading \1 only keeps LLVM from changing a name.
    for (const auto& [start, size] : std::exchange(names_, {}))
      outline.defined_functions.push_back(record.blob.substr(start, size).ltrim('\1').str());
  }

  BitcodeOutline outline;

 private:
  std::vector<std::pair<std::size_t, std::size_t>> names_;
};

}  // namespace

std::optional<BitcodeOutline> outline_of(std::string_view bitcode) {
  if (!bitcode.starts_with(magic)) return std::nullopt;
  llvm::BitstreamCursor cursor(llvm::StringRef(bitcode.substr(magic.size())));
  Outliner outliner;
  while (const auto entry = llvm::expectedToOptional(cursor.advance())) {
    if (entry->Kind != llvm::BitstreamEntry::SubBlock) break;
    if (entry->ID == llvm::bitc::STRTAB_BLOCK_ID) {
      if (!for_each_record(cursor, entry->ID, std::bind_front(&Outliner::read_string_table, &outliner)))
        break;
      return outliner.outline;
    }
    const bool is_whole =
        entry->ID == llvm::bitc::MODULE_BLOCK_ID
            ? for_each_record(cursor, entry->ID, std::bind_front(&Outliner::read_module, &outliner))
            : !llvm::errorToBool(cursor.SkipBlock());
    if (!is_whole) break;
  }
  return std::nullopt;
}

}  // namespace pgoloop::shim
