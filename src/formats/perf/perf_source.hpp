#pragma once

#include <memory>
#include <vector>

#include "formats/perf/symbols.hpp"
#include "model/format.hpp"

namespace tracebraid::perf {

/// The files of one recording.
struct RecordingFiles {
  std::string path;                ///< Of the one file, or of the folder.
  std::vector<InputFile> records;  ///< The first has the header.
  KernelFiles kernel;
};

/// Each block of records is a chunk, and the CoreSight trace of all CPUs is one more.
[[nodiscard]] std::unique_ptr<Source> scan_recording(const RecordingFiles& files,
                                                     const ReadRequest& request);

}  // namespace tracebraid::perf
