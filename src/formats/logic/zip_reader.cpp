#include "formats/logic/zip_reader.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cstdio>

#include "tracebraid/error.hpp"

namespace tracebraid::logic {

ZipReader::ZipReader(const InputFile& file) : file_(file), archive_(archive_read_new()) {
  archive_read_support_format_zip(archive_);
  archive_read_set_callback_data(archive_, this);
  archive_read_set_read_callback(archive_, [](archive*, void* data, const void** bytes) {
    constexpr std::size_t block_bytes = std::size_t{64} * 1024;
    ZipReader& self = *static_cast<ZipReader*>(data);
    try {
      self.block_ = self.file_.read(self.offset_, block_bytes);
    } catch (const Error&) {
      return la_ssize_t{ARCHIVE_FATAL};  // It must not pass through C.
    }
    self.offset_ += self.block_.size();
    *bytes = self.block_.data();
    return static_cast<la_ssize_t>(self.block_.size());
  });
  archive_read_set_seek_callback(archive_, [](archive*, void* data, la_int64_t distance, int from) {
    ZipReader& self = *static_cast<ZipReader*>(data);
    const std::uint64_t size = self.file_.size();
    const Int128 base = from == SEEK_SET ? 0 : from == SEEK_CUR ? self.offset_ : size;
    self.offset_ = static_cast<std::uint64_t>(std::clamp<Int128>(base + distance, 0, size));
    return static_cast<la_int64_t>(self.offset_);
  });
  has_failed_ = archive_read_open1(archive_) != ARCHIVE_OK;
}

ZipReader::~ZipReader() { archive_read_free(archive_); }

std::optional<ZipReader::Member> ZipReader::next() {
  archive_entry* entry = nullptr;
  const int status = has_failed_ ? ARCHIVE_FATAL : archive_read_next_header(archive_, &entry);
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
    has_failed_ = status != ARCHIVE_EOF;
    return std::nullopt;
  }
  const char* name = archive_entry_pathname(entry);
  Member member{name != nullptr ? name : ""};
  if (archive_entry_size_is_set(entry) != 0) {
    member.size = static_cast<std::uint64_t>(archive_entry_size(entry));
  }
  return member;
}

Bytes ZipReader::read() {
  const void* data = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  int status = has_failed_ ? ARCHIVE_FATAL : ARCHIVE_OK;
  while (status == ARCHIVE_OK && size == 0) {
    status = archive_read_data_block(archive_, &data, &size, &offset);
  }
  has_failed_ = status < ARCHIVE_OK;
  return status == ARCHIVE_OK ? Bytes(static_cast<const std::uint8_t*>(data), size) : Bytes();
}

}  // namespace tracebraid::logic
