#include "pipeline/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <memory>

#include "base/output_file.hpp"
#include "pipeline/archive_links.hpp"
#include "pipeline/decompress.hpp"

namespace tracebraid {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t unpack_block = std::size_t{64} * 1024;

bool looks_packed(std::string_view head) {
  static constexpr std::array magics{"\xFD\x37\x7A\x58\x5A\0"sv, "BZh"sv, "\x04\x22\x4D\x18"sv,
                                     "PK\x03\x04"sv};
  constexpr std::size_t tar_magic_offset = 257;
  return Decompressor::knows(head) ||
         std::ranges::any_of(magics,
                             [&](std::string_view magic) { return head.starts_with(magic); }) ||
         head.substr(std::min(tar_magic_offset, head.size())).starts_with("ustar");
}

}  // namespace

/// libarchive converts names to the locale's character set, and drops those that do not fit it.
class Utf8Locale {
public:
  Utf8Locale() : previous_(uselocale(utf8())) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(previous_); }

private:
  static locale_t utf8() {
    static locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t previous_;
};

/// Goes through the members of an archive. A compressed file is read as its own only member.
class Unpacker::Reader {
public:
  Reader(const InputFile& file, Packing expected) : decompressor_(Decompressor::open(file)) {
    for (const auto support : {archive_read_support_filter_xz, archive_read_support_filter_bzip2,
                               archive_read_support_filter_lz4}) {
      support(archive_.get());
    }
    if (expected == Packing::archive) {
      archive_read_support_format_zip(archive_.get());
      archive_read_support_format_tar(archive_.get());
      // Beyond tar's end marker lie the checksum, and any archive that was appended with cat.
      archive_read_set_format_option(archive_.get(), "tar", "read_concatenated_archives", "1");
    } else {
      archive_read_support_format_raw(archive_.get());
      archive_read_support_format_empty(archive_.get());
    }
    note(decompressor_
             ? archive_read_open(archive_.get(), this, nullptr, read_decompressed, nullptr)
             : archive_read_open_filename(archive_.get(), file.location().c_str(), unpack_block));
  }

  [[nodiscard]] archive_entry* next() {
    archive_entry* entry = nullptr;
    const int status = failed_ ? ARCHIVE_FATAL : archive_read_next_header(archive_.get(), &entry);
    note(status);
    return status == ARCHIVE_OK || status == ARCHIVE_WARN ? entry : nullptr;
  }

  /// Passes the current member to `take`, piece by piece, with the holes of a sparse one filled.
  /// Returns whether it came to the member's end.
  template <typename Take>
  bool read(Take take) {
    static constexpr std::array<char, unpack_block> zeros{};
    la_int64_t position = 0;
    for (int status = ARCHIVE_OK; status == ARCHIVE_OK;) {
      const void* data = nullptr;
      std::size_t size = 0;
      la_int64_t offset = position;
      // Not archive_read_data, which drops what it had already copied when it fails.
      status = archive_read_data_block(archive_.get(), &data, &size, &offset);
      if (status < ARCHIVE_OK) {
        note(std::min(status, ARCHIVE_FAILED));
        return false;
      }
      while (position < offset) {
        const la_int64_t length = std::min<la_int64_t>(offset - position, zeros.size());
        take(std::string_view(zeros.data(), static_cast<std::size_t>(length)));
        position += length;
      }
      take(std::string_view(static_cast<const char*>(data), size));
      position += static_cast<la_int64_t>(size);
    }
    return true;
  }

  [[nodiscard]] bool is_compressed() const {
    return decompressor_ || archive_filter_count(archive_.get()) > 1;
  }
  /// The first thing that went wrong; empty if nothing did.
  [[nodiscard]] const std::string& fault() const { return fault_; }
  [[nodiscard]] std::uint64_t fault_offset() const { return fault_offset_; }

private:
  static la_ssize_t read_decompressed(archive* /*archive*/, void* self, const void** data) {
    auto& reader = *static_cast<Reader*>(self);
    const std::string_view block = reader.decompressor_->next();
    reader.record(reader.decompressor_->fault);
    *data = block.data();
    return static_cast<la_ssize_t>(block.size());
  }

  void note(int status) {
    if (status < ARCHIVE_WARN || status == ARCHIVE_RETRY) {
      const char* message = archive_error_string(archive_.get());
      record(message != nullptr ? message : cut_short);
      failed_ = status != ARCHIVE_FAILED;
    }
  }

  void record(std::string_view fault) {
    if (fault_.empty() && !fault.empty()) {
      fault_ = fault;
      fault_offset_ = decompressor_
                          ? decompressor_->offset()
                          : static_cast<std::uint64_t>(archive_filter_bytes(archive_.get(), -1));
    }
  }

  Utf8Locale locale_;
  std::unique_ptr<Decompressor> decompressor_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(),
                                                                  archive_read_free};
  bool failed_ = false;
  std::string fault_;
  std::uint64_t fault_offset_ = 0;
};

Packing Unpacker::packing_of(const InputFile& file) {
  if (!looks_packed(file.head())) {
    return Packing::none;
  }
  // Zeros pass for a tar archive, but one without a member.
  if (Reader(file, Packing::archive).next() != nullptr) {
    return Packing::archive;
  }
  Reader reader(file, Packing::compressed);
  const bool opens = reader.next() != nullptr || reader.fault().empty();
  return opens && reader.is_compressed() ? Packing::compressed : Packing::none;
}

void Unpacker::allow_for(const InputFile& file) { bytes_left_ += expansion_limit * file.size(); }

std::vector<InputFile> Unpacker::unpack(const InputFile& file, Packing packing) {
  Reader reader(file, packing);
  std::vector<InputFile> members;
  ArchiveLinks links;
  while (archive_entry* entry = reader.next()) {
    if (++members_ > member_limit) {
      refuse({.file = file.name(),
              .cause = fmt::format("it has more than the limit of {} members", member_limit),
              .advice = "Unpack it yourself, and name the folder"});
    }
    const char* stored_path = archive_entry_pathname(entry);
    const std::string path = path_in_archive(stored_path != nullptr ? stored_path : "unnamed");
    if (packing == Packing::compressed) {
      members.push_back(extract(reader, file.name(), packing));
    } else if (const char* original = archive_entry_hardlink(entry)) {
      links.add_hard(path, original);
    } else if (const char* target = archive_entry_symlink(entry)) {
      links.add_symbolic(path, target);
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
      members.push_back(extract(reader, file.name() + "/" + path, packing));
    }
  }
  if (packing == Packing::compressed && members.empty()) {  // It holds no byte.
    const std::string path = scratch_.new_path();
    OutputFile(path, file.name()).close();
    members.push_back(InputFile::on_disk(path, file.name()));
  }
  if (!reader.fault().empty() && !file.is_cut()) {
    report_damage(file, reader, members);
  }
  links.follow(file, members, diagnostics_);
  return members;
}

void Unpacker::report_damage(const InputFile& file, const Reader& reader,
                             std::span<const InputFile> members) {
  std::string cause = "cannot unpack all of it: " + reader.fault();
  const auto cut = std::ranges::find_if(members, &InputFile::is_cut);
  if (cut != members.end() && cut->name() != file.name()) {
    cause += fmt::format(" (in {})", cut->name().substr(file.name().size() + 1));
  }
  diagnostics_.report(
      {.severity = Severity::damage,
       .code = "input.damaged_archive",
       .file = file.name(),
       .offset = reader.fault_offset(),
       .cause = cause,
       .advice = "What could be unpacked is read. Copy the file again for the rest"});
}

InputFile Unpacker::extract(Reader& reader, const std::string& name, Packing packing) {
  const std::string path = scratch_.new_path();
  OutputFile out(path, "the scratch copy of " + name);
  const bool is_whole = reader.read([&](std::string_view piece) {
    if (piece.size() > bytes_left_) {
      refuse(
          {.file = name,
           .cause = fmt::format("it expands past the limit of {} MiB plus {} times the packed size",
                                free_bytes >> 20U, expansion_limit),
           .advice = "If it is a real trace, unpack it yourself"});
    }
    bytes_left_ -= piece.size();
    out.write(piece);
  });
  out.close();
  // In an archive, the fault that was met first may be that of another member.
  return InputFile::on_disk(path, name,
                            packing == Packing::archive ? !is_whole : !reader.fault().empty());
}

}  // namespace tracebraid
