#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/ctf/scan/file_index.hpp"
#include "model/format.hpp"

namespace tracebraid::ctf {

/// A metadata file and the stream files that it describes.
struct TraceFolder {
  std::string path;
  InputFile metadata_file;
  std::shared_ptr<const Schema> schema;
  std::vector<std::unique_ptr<StreamFile>> files;
  std::vector<PacketRun> runs;  ///< Of all its files, in order.
  /// It is another recording than others that have its UUID.
  bool has_false_identity = false;

  /// After a change of `schema`, or of a file's repeated packets.
  void index_again();
};

[[nodiscard]] bool has_packet_magic(const InputFile& file);

/// Takes the CTF files out of `request`, and indexes them. Throws Error if there is metadata, but
/// none that can be used.
[[nodiscard]] std::vector<TraceFolder> take_folders(ReadRequest& request);

}  // namespace tracebraid::ctf
