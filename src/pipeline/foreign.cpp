#include "pipeline/foreign.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "pipeline/rig_file.hpp"
#include "pipeline/unpack.hpp"
#include "reader/text_lines.hpp"

namespace tracebraid {
namespace {

struct Signature {
  std::string_view start;
  ForeignFile file;
};

constexpr std::string_view readable_formats = "The manual lists the formats that tracebraid reads";
constexpr std::string_view describe_log =
    "A log of another kind needs a --pattern, and a CSV or JSON Lines file a --time-column";
constexpr ForeignFile ctf_stream{
    "a CTF stream with no metadata file beside it",
    "Name the trace's folder, or give the metadata with --metadata FILE"};
constexpr ForeignFile broken_packing{"compressed or archived, and damaged at its start",
                                     "Copy the file again"};

constexpr ForeignFile wide_text{"UTF-16 text", "Convert it with: iconv -f UTF-16 -t UTF-8"};

constexpr auto signatures = std::to_array<Signature>({
    {"\xC1\x1F\xFC\xC1", ctf_stream},
    {"\xC1\xFC\x1F\xC1", ctf_stream},
    {"TRACE:\nx", {"compressed atrace output", "Record without -z"}},
    {"\x7F\x45LF", {"an ELF file", "Give program code with --image FILE"}},
    {"PAR1", {"a Parquet file", "Read it in a query: select * from 'FILE.parquet'"}},
    {{"\x10\x00\x04\x46\x78\x54\x16", 7}, {"a Fuchsia trace", readable_formats}},
    {"SIMPLEPERF", {"a simpleperf report", readable_formats}},
    {"SQLite format 3", {"an SQLite database", readable_formats}},
    {"7z\xBC\xAF", {"a 7-Zip archive", "Unpack it, and name the folder"}},
    {"Rar!", {"a RAR archive", "Unpack it, and name the folder"}},
    {"\x1F\x8B", broken_packing},
    {"\x28\xB5\x2F\xFD", broken_packing},
    {"\xFD\x37zXZ", broken_packing},
    {"PK\x03\x04", broken_packing},
    {"version https://git-lfs", {"a Git LFS pointer", "Fetch the real file with: git lfs pull"}},
    {"\xFF\xFE", wide_text},
    {"\xFE\xFF", wide_text},
    {"{", {"JSON, but no Chrome trace", readable_formats}},
    {"[{", {"JSON, but no Chrome trace", readable_formats}},
    {"<", {"HTML or XML", readable_formats}},
});

/// Fewer bytes than this are also the start of many a raw buffer.
constexpr std::size_t shortest_magic = 4;

const Signature* find_signature(std::string_view head) {
  const auto* known = std::ranges::find_if(signatures, [&](const Signature& signature) {
    return without_bom(head).starts_with(signature.start);
  });
  return known == signatures.end() ? nullptr : known;
}

bool holds_only_zeros(const InputFile& file) {
  constexpr std::size_t block = std::size_t{64} * 1024;
  for (std::uint64_t offset = 0; offset < file.size(); offset += block) {
    if (file.read(offset, block).find_first_not_of('\0') != std::string::npos) {
      return false;
    }
  }
  return true;
}

}  // namespace

Confidence foreign_confidence(std::string_view head) {
  const Signature* known = find_signature(head);
  if (known == nullptr) {
    return Confidence::none;
  }
  if (known->start.size() >= shortest_magic) {
    return Confidence::signature;
  }
  // Most characters of such text have a zero byte.
  const bool is_wide =
      known->file.what == wide_text.what && std::ranges::count(head, '\0') > std::ssize(head) / 3;
  return is_wide || looks_like_text(head) ? Confidence::likely : Confidence::none;
}

ForeignFile identify_foreign(const InputFile& file) {
  const std::string head = file.head();
  if (head.empty()) {
    return {"empty", ""};
  }
  if (is_rig_file(file.name())) {
    return {"a rig file", "To use it, name it as the input"};
  }
  if (Unpacker::packing_of(file) != Packing::none) {
    return {"an archive or a compressed copy", "To read it, name it as an input of its own"};
  }
  if (const Signature* known = find_signature(head)) {
    return known->file;
  }
  if (holds_only_zeros(file)) {
    return {"nothing but zero bytes",
            "Check that the tracer ran, and what was copied from the device"};
  }
  return looks_like_text(head)
             ? ForeignFile{"text", describe_log}
             : ForeignFile{
                   "in no format that tracebraid knows",
                   "A bare CTF stream needs --metadata, and a bare CoreSight buffer --trace-unit"};
}

}  // namespace tracebraid
