#include "binaries.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace pgoloop::sampler {
namespace {

// Linux puts nothing here unless asked to, so generated code can keep its own addresses.
constexpr Address first_base = 0x1000'0000'0000;
constexpr Address range_size = 0x1'0000'0000;
constexpr Address page_mask = 0xfff;
constexpr std::size_t max_note_bytes = 4096;
constexpr std::size_t header_signature_bytes = 512;

std::vector<Elf64_Phdr> read_segments(const ReadMemory& read, Address header_address) {
  Elf64_Ehdr header = {};
  if (!read(header_address, &header, sizeof header)) return {};
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) return {};
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  const std::size_t size = std::span(segments).size_bytes();
  if (!read(header_address + header.e_phoff, segments.data(), size)) return {};
  return segments;
}

std::string read_bytes(const ReadMemory& read, Address address, std::size_t size) {
  std::string bytes(size, '\0');
  return read(address, bytes.data(), size) ? bytes : "";
}

void find_build_id(const ReadMemory& read, const Elf64_Phdr& segment, Address bias, Binary& binary) {
  const std::string notes =
      read_bytes(read, bias + segment.p_vaddr, std::min(segment.p_filesz, max_note_bytes));
  const std::size_t alignment = segment.p_align == 8 ? 8 : 4;
  const auto aligned = [alignment](std::size_t size) { return (size + alignment - 1) & ~(alignment - 1); };
  Elf64_Nhdr note = {};
  for (std::size_t at = 0; at + sizeof note <= notes.size();) {
    std::memcpy(&note, &notes[at], sizeof note);
    const std::size_t content = aligned(at + sizeof note + note.n_namesz);
    if (content + note.n_descsz > notes.size()) return;
    if (note.n_type == NT_GNU_BUILD_ID && notes.compare(at + sizeof note, 3, "GNU") == 0) {
      binary.signature = notes.substr(content, note.n_descsz);
      binary.signature_address = segment.p_vaddr + content;
      for (const unsigned char byte : binary.signature) binary.build_id += fmt::format("{:02x}", byte);
      return;
    }
    at = aligned(content + note.n_descsz);
  }
}

bool is_text(const Elf64_Phdr& segment) {
  return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0;
}

}  // namespace

std::optional<LoadedBinary> Binaries::identify(pid_t thread, const ReadMemory& read, const Mapping& code,
                                               Address header) {
  const std::vector<Elf64_Phdr> segments = read_segments(read, header);
  const auto mapped = std::ranges::find_if(segments, [&code](const Elf64_Phdr& segment) {
    return is_text(segment) && (segment.p_offset & ~page_mask) <= code.offset &&
           code.offset < segment.p_offset + segment.p_filesz;
  });
  if (mapped == segments.end()) return std::nullopt;
  const Address bias = code.start - code.offset - (mapped->p_vaddr - mapped->p_offset);

  const Elf64_Phdr& first_text = *std::ranges::find_if(segments, is_text);
  Binary binary = {.path = code.path,
                   .first_seen_in = thread,
                   .base = first_base + all_.size() * range_size,
                   .text_start = first_text.p_vaddr & ~page_mask,
                   .text_offset = first_text.p_offset & ~page_mask};
  for (const Elf64_Phdr& segment : segments) {
    if (is_text(segment)) binary.text_end = (segment.p_vaddr + segment.p_memsz + page_mask) & ~page_mask;
    if (segment.p_type == PT_NOTE && binary.build_id.empty()) find_build_id(read, segment, bias, binary);
  }
  if (binary.text_end > range_size) return std::nullopt;
  std::string identity = binary.build_id;
  if (identity.empty()) {
    binary.signature = read_bytes(read, header, header_signature_bytes);
    binary.signature_address = header - bias;
    identity = fmt::format("{} {} {}", code.inode, code.path, binary.signature);
  }
  const Binary*& known = by_identity_[identity];
  if (known == nullptr) known = &all_.emplace_back(std::move(binary));
  return LoadedBinary{known, bias};
}

const Binary* Binaries::holding(Address trace_address) const {
  const Address index = (trace_address - first_base) / range_size;
  return index < all_.size() ? &all_[index] : nullptr;
}

}  // namespace pgoloop::sampler
