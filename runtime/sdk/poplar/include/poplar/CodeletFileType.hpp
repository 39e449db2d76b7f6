#pragma once

namespace poplar {

// Auto goes by the ending of the file's name.
enum class CodeletFileType { PreprocessedAsmSource, AsmSource, CSource, CppSource, IrSource, Object, Auto };

}  // namespace poplar
