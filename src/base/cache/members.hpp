#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

// The members of a plain struct, found by the compiler: one that is added later cannot be
// forgotten.

namespace tracebraid::cache {
namespace detail {

template <std::size_t>
struct AnyMember {
  template <typename T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <typename T, std::size_t... Places>
constexpr bool takes_members(std::index_sequence<Places...> /*places*/) {
  return requires { T{AnyMember<Places>{}...}; };
}

template <typename T, std::size_t Count = 1>
constexpr std::size_t count_members() {
  if constexpr (takes_members<T>(std::make_index_sequence<Count + 1>())) {
    return count_members<T, Count + 1>();
  } else {
    return Count;
  }
}

}  // namespace detail

/// References to all members of `value`. A class that is no aggregate lists them itself, in
/// `static auto members(auto& self)`.
template <typename T>
[[nodiscard]] auto members_of(T& value) {
  using Plain = std::remove_const_t<T>;
  if constexpr (requires { Plain::members(value); }) {
    return Plain::members(value);
  } else {
    static_assert(std::is_aggregate_v<Plain>, "give it `members`, or handle it in the Links");
    constexpr std::size_t count = detail::count_members<Plain>();
    // clang-format off
#define TRACEBRAID_TIE(number, ...) \
    if constexpr (count == (number)) { auto& [__VA_ARGS__] = value; return std::tie(__VA_ARGS__); }
    TRACEBRAID_TIE(1, a)
    TRACEBRAID_TIE(2, a,b)
    TRACEBRAID_TIE(3, a,b,c)
    TRACEBRAID_TIE(4, a,b,c,d)
    TRACEBRAID_TIE(5, a,b,c,d,e)
    TRACEBRAID_TIE(6, a,b,c,d,e,f)
    TRACEBRAID_TIE(7, a,b,c,d,e,f,g)
    TRACEBRAID_TIE(8, a,b,c,d,e,f,g,h)
    TRACEBRAID_TIE(9, a,b,c,d,e,f,g,h,i)
    TRACEBRAID_TIE(10, a,b,c,d,e,f,g,h,i,j)
    TRACEBRAID_TIE(11, a,b,c,d,e,f,g,h,i,j,k)
    TRACEBRAID_TIE(12, a,b,c,d,e,f,g,h,i,j,k,l)
    TRACEBRAID_TIE(13, a,b,c,d,e,f,g,h,i,j,k,l,m)
    TRACEBRAID_TIE(14, a,b,c,d,e,f,g,h,i,j,k,l,m,n)
    TRACEBRAID_TIE(15, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o)
    TRACEBRAID_TIE(16, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p)
    TRACEBRAID_TIE(17, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q)
    TRACEBRAID_TIE(18, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r)
    TRACEBRAID_TIE(19, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s)
    TRACEBRAID_TIE(20, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t)
    TRACEBRAID_TIE(21, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u)
    TRACEBRAID_TIE(22, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v)
    TRACEBRAID_TIE(23, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w)
    TRACEBRAID_TIE(24, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x)
    TRACEBRAID_TIE(25, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y)
    TRACEBRAID_TIE(26, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z)
    TRACEBRAID_TIE(27, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A)
    TRACEBRAID_TIE(28, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B)
    TRACEBRAID_TIE(29, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B,C)
    TRACEBRAID_TIE(30, a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z,A,B,C,D)
#undef TRACEBRAID_TIE
    // clang-format on
  }
}

}  // namespace tracebraid::cache
