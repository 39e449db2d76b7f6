# Graphcore's version builds a target for newer processors. That only affects speed, so this leaves it portable.
function(TargetAddMarchExtensions target)
endfunction()
