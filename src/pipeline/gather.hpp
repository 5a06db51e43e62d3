#pragma once

#include <string>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/input_file.hpp"
#include "pipeline/scratch.hpp"

namespace tracebraid {

/// The plain files behind one input.
struct Gathered {
  std::string root;  ///< The input's path as it is shown; the names of `files` begin with it.
  std::vector<InputFile> files;
  bool is_single_file = false;
  bool is_pipe = false;
  std::vector<std::string> originals;  ///< The user's own files among or behind `files`.
  /// What tracebraid wrote into the folder, and so holds its events again. They are not in `files`.
  std::vector<InputFile> own_outputs;
};

/// Searches a folder, unpacks an archive or a compressed file, or saves a pipe.
[[nodiscard]] Gathered gather(const std::string& path, Scratch& scratch, Diagnostics& diagnostics);

/// What an input is called when the user gives it no name: the last part of its path.
[[nodiscard]] std::string default_name(const std::string& path);

}  // namespace tracebraid
