from tilevm_plugin import instruction


@instruction("madd inout, in, imm")
def multiply_add(value, factor, addend):
    return value * factor + addend


@instruction("divmod out, out, in, in", cycles=40)
def divide(dividend, divisor):
    return dividend // divisor, dividend % divisor


@instruction("addto update, in")
def add_to_memory(word, addend):
    return word + addend
