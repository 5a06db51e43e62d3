#include "model/format.hpp"

namespace tracebraid {

std::vector<std::string> ReadRequest::settings(std::string_view option,
                                               const InputFile& file) const {
  std::vector<std::string> values;
  for (const std::string& source : {source_name(file.name()), input_name, std::string()}) {
    for (const Setting& each : options.settings) {
      if (each.option == option && each.source == source) {
        values.push_back(each.value);
      }
    }
    if (!values.empty()) {
      break;
    }
  }
  return values;
}

std::optional<std::string> ReadRequest::setting(std::string_view option,
                                                const InputFile& file) const {
  std::vector<std::string> values = settings(option, file);
  return values.empty() ? std::nullopt : std::optional(std::move(values.back()));
}

}  // namespace tracebraid
