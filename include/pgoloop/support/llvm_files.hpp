// LLVM's ways to open a file. Callers pass over one that is missing or of another kind, but a read that
// failed must not look like that.
#pragma once

#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/MemoryBuffer.h>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/files.hpp"

namespace pgoloop {

inline void throw_if_machine_failed(std::error_code code, const fs::path& file) {
  if (code != std::errc::io_error && code != std::errc::not_enough_memory &&
      code != std::errc::too_many_files_open)
    return;
  errno = code.value();
  throw os_error("read", file.string());
}

enum class Content { Bytes, Text };

inline auto load_file(const fs::path& file, Content content = Content::Bytes) {
  auto buffer = llvm::MemoryBuffer::getFile(file.string(), false, content == Content::Text);
  throw_if_machine_failed(buffer.getError(), file);
  return buffer;
}

inline std::optional<llvm::object::OwningBinary<llvm::object::ObjectFile>> load_object(const fs::path& file) {
  auto buffer = load_file(file);
  auto object =
      buffer ? llvm::expectedToOptional(llvm::object::ObjectFile::createObjectFile(**buffer)) : std::nullopt;
  if (!object) return std::nullopt;
  return llvm::object::OwningBinary(std::move(*object), std::move(*buffer));
}

}  // namespace pgoloop
