#include "tilevm/emulator/wse/regions/message.hpp"

#include "tilevm/support/diagnostic.hpp"

namespace tilevm::wse {

ByteView MessageReader::get_bytes(std::size_t size) {
  if (size > bytes_.size() - position_)
    throw Error(Diagnostic::error({}, "the processes that share the wafer are out of step")
                    .help("all of them must run the same build of tilevm, and make the same calls"));
  position_ += size;
  return ByteView(bytes_).subspan(position_ - size, size);
}

}  // namespace tilevm::wse
