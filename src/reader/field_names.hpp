#pragma once

#include <string>

/// Fields that mean the same in every format that has them.
namespace tracebraid::field_name {

inline const std::string cpu = "cpu";
inline const std::string pid = "pid";
inline const std::string tid = "tid";

inline const std::string type = "type";
inline const std::string phase = "phase";
inline const std::string category = "category";
inline const std::string async_id = "async_id";
inline const std::string thread_time = "thread_time";
inline const std::string name = "name";

}  // namespace tracebraid::field_name
