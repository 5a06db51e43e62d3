#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/bytes.hpp"
#include "base/input_file.hpp"

struct archive;

namespace tracebraid::logic {

/// Goes through the members of a ZIP file without storing them. Samples pack a thousand to one, so
/// a small file can hold more than a disk has room for.
class ZipReader {
public:
  struct Member {
    std::string name;
    std::optional<std::uint64_t> size;
  };

  explicit ZipReader(const InputFile& file);
  ZipReader(const ZipReader&) = delete;
  ZipReader& operator=(const ZipReader&) = delete;
  ~ZipReader();

  /// None after the last that can be read.
  [[nodiscard]] std::optional<Member> next();
  /// The next bytes of that member; none at its end. They hold until the next call.
  [[nodiscard]] Bytes read();
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  /// About how far it has come in the file.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }

private:
  const InputFile& file_;
  std::uint64_t offset_ = 0;
  std::string block_;
  archive* archive_;
  bool has_failed_ = false;
};

}  // namespace tracebraid::logic
