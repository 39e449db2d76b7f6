#pragma once

// What the headers of tilevm's Poplar library share. They are written in C++11, and do all their work on
// streams inline, since a self-contained libpoplar has a C++ library of its own whose locales differ.

// Hosts count on getting <cassert> and <memory> with any of the headers.
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#if defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI
#error "tilevm's libpoplar has the C++11 ABI of std::string: build with -D_GLIBCXX_USE_CXX11_ABI=1"
#endif

#define GC_DEPRECATED __attribute__((deprecated))
#define GC_DEPRECATED_MSG(message) __attribute__((deprecated(message)))

namespace tilevm {
namespace ipu {
struct Chip;
namespace sdk {
struct CompiledGraph;
struct EngineState;
struct GraphScope;
struct ProgramNode;
struct VertexInstance;
struct View;
}  // namespace sdk
}  // namespace ipu
}  // namespace tilevm

namespace poplar {

class Graph;

namespace core = ::tilevm::ipu::sdk;

// Throws a poplar_error which says that tilevm lacks this part of Poplar.
[[noreturn]] void throwNotImplemented(const std::string& what);

std::string versionString();
std::string packageHash();

}  // namespace poplar
