"builtin.module"() <{sym_name = "sweep"}> ({
  "func.func"() <{arg_attrs = [{}], function_type = (tensor<f64>) -> tensor<3x4xf64>, res_attrs = [{}], sym_name = "jit_sweep", sym_visibility = "public"}> ({
  ^bb0(%arg9: tensor<f64>):
    %42 = "stablehlo.iota"() <{iota_dimension = 0 : i64}> : () -> tensor<3xf64>
    %43 = "stablehlo.convert"(%arg9) : (tensor<f64>) -> tensor<f64>
    %44 = "stablehlo.broadcast_in_dim"(%43) <{broadcast_dimensions = array<i64>}> : (tensor<f64>) -> tensor<3xf64>
    %45 = "stablehlo.multiply"(%44, %42) : (tensor<3xf64>, tensor<3xf64>) -> tensor<3xf64>
    %46 = "stablehlo.constant"() <{value = dense<0> : tensor<i64>}> : () -> tensor<i64>
    %47 = "func.call"(%45, %46) <{callee = @_take}> : (tensor<3xf64>, tensor<i64>) -> tensor<f64>
    %48 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f64>}> : () -> tensor<f64>
    %49 = "stablehlo.broadcast_in_dim"(%48) <{broadcast_dimensions = array<i64>}> : (tensor<f64>) -> tensor<4xf64>
    %50 = "stablehlo.broadcast_in_dim"(%48) <{broadcast_dimensions = array<i64>}> : (tensor<f64>) -> tensor<3x4xf64>
    %51 = "stablehlo.constant"() <{value = dense<3> : tensor<i64>}> : () -> tensor<i64>
    %52 = "stablehlo.constant"() <{value = dense<1> : tensor<i64>}> : () -> tensor<i64>
    %53 = "tensor.extract"(%46) : (tensor<i64>) -> i64
    %54 = "arith.index_cast"(%53) : (i64) -> index
    %55 = "tensor.extract"(%51) : (tensor<i64>) -> i64
    %56 = "arith.index_cast"(%55) : (i64) -> index
    %57 = "tensor.extract"(%52) : (tensor<i64>) -> i64
    %58 = "arith.index_cast"(%57) : (i64) -> index
    %59 = "scf.for"(%54, %56, %58, %50) ({
    ^bb0(%arg10: index, %arg11: tensor<3x4xf64>):
      %60 = "arith.index_cast"(%arg10) : (index) -> i64
      %61 = "tensor.from_elements"(%60) : (i64) -> tensor<i64>
      %62 = "func.call"(%45, %61) <{callee = @_take}> : (tensor<3xf64>, tensor<i64>) -> tensor<f64>
      %63 = "catalyst.launch_kernel"(%62) {callee = @module_circuit::@circuit} : (tensor<f64>) -> tensor<4xf64>
      %64 = "stablehlo.constant"() <{value = dense<0> : tensor<i64>}> : () -> tensor<i64>
      %65 = "stablehlo.compare"(%61, %64) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %66 = "stablehlo.constant"() <{value = dense<3> : tensor<i64>}> : () -> tensor<i64>
      %67 = "stablehlo.add"(%61, %66) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %68 = "stablehlo.select"(%65, %67, %61) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
      %69 = "stablehlo.convert"(%68) : (tensor<i64>) -> tensor<i32>
      %70 = "stablehlo.broadcast_in_dim"(%69) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<1xi32>
      %71 = "stablehlo.scatter"(%arg11, %70, %63) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
      ^bb0(%arg12: tensor<f64>, %arg13: tensor<f64>):
        "stablehlo.return"(%arg13) : (tensor<f64>) -> ()
      }) : (tensor<3x4xf64>, tensor<1xi32>, tensor<4xf64>) -> tensor<3x4xf64>
      "scf.yield"(%71) : (tensor<3x4xf64>) -> ()
    }) : (index, index, index, tensor<3x4xf64>) -> tensor<3x4xf64>
    "func.return"(%59) : (tensor<3x4xf64>) -> ()
  }) {llvm.emit_c_interface} : () -> ()
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<3xf64>, tensor<i64>) -> tensor<f64>, res_attrs = [{}], sym_name = "_take", sym_visibility = "private"}> ({
  ^bb0(%arg5: tensor<3xf64>, %arg6: tensor<i64>):
    %23 = "stablehlo.constant"() <{value = dense<0> : tensor<i64>}> : () -> tensor<i64>
    %24 = "stablehlo.compare"(%arg6, %23) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %25 = "stablehlo.constant"() <{value = dense<3> : tensor<i64>}> : () -> tensor<i64>
    %26 = "stablehlo.add"(%arg6, %25) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %27 = "func.call"(%24, %26, %arg6) <{callee = @_where}> : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
    %28 = "stablehlo.broadcast_in_dim"(%27) <{broadcast_dimensions = array<i64>}> : (tensor<i64>) -> tensor<1xi64>
    %29 = "stablehlo.constant"() <{value = dense<2> : tensor<1xi64>}> : () -> tensor<1xi64>
    %30 = "stablehlo.convert"(%28) : (tensor<1xi64>) -> tensor<1xi64>
    %31 = "stablehlo.constant"() <{value = dense<0> : tensor<i64>}> : () -> tensor<i64>
    %32 = "stablehlo.broadcast_in_dim"(%31) <{broadcast_dimensions = array<i64>}> : (tensor<i64>) -> tensor<1xi64>
    %33 = "stablehlo.compare"(%30, %32) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction GE>}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
    %34 = "stablehlo.compare"(%30, %29) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LE>}> : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
    %35 = "stablehlo.and"(%33, %34) : (tensor<1xi1>, tensor<1xi1>) -> tensor<1xi1>
    %36 = "stablehlo.constant"() <{value = dense<true> : tensor<i1>}> : () -> tensor<i1>
    %37 = "stablehlo.reduce"(%35, %36) <{dimensions = array<i64: 0>}> ({
    ^bb0(%arg7: tensor<i1>, %arg8: tensor<i1>):
      %41 = "stablehlo.and"(%arg7, %arg8) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      "stablehlo.return"(%41) : (tensor<i1>) -> ()
    }) : (tensor<1xi1>, tensor<i1>) -> tensor<i1>
    %38 = "stablehlo.gather"(%arg5, %30) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0]>, indices_are_sorted = false, slice_sizes = array<i64: 1>}> : (tensor<3xf64>, tensor<1xi64>) -> tensor<f64>
    %39 = "stablehlo.constant"() <{value = dense<0x7FF8000000000000> : tensor<f64>}> : () -> tensor<f64>
    %40 = "stablehlo.select"(%37, %38, %39) : (tensor<i1>, tensor<f64>, tensor<f64>) -> tensor<f64>
    "func.return"(%40) : (tensor<f64>) -> ()
  }) {llvm.linkage = #llvm.linkage<internal>} : () -> ()
  "func.func"() <{arg_attrs = [{}, {}, {}], function_type = (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>, res_attrs = [{}], sym_name = "_where", sym_visibility = "private"}> ({
  ^bb0(%arg2: tensor<i1>, %arg3: tensor<i64>, %arg4: tensor<i64>):
    %22 = "stablehlo.select"(%arg2, %arg3, %arg4) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
    "func.return"(%22) : (tensor<i64>) -> ()
  }) {llvm.linkage = #llvm.linkage<internal>} : () -> ()
  "builtin.module"() <{sym_name = "module_circuit"}> ({
    "builtin.module"() ({
      "transform.named_sequence"() ({
      ^bb0(%arg1: !transform.op<"builtin.module">):
        "transform.yield"() : () -> ()
      }) {function_type = (!transform.op<"builtin.module">) -> (), sym_name = "__transform_main"} : () -> ()
    }) {transform.with_named_sequence} : () -> ()
    "func.func"() <{function_type = (tensor<f64>) -> tensor<4xf64>, res_attrs = [{}], sym_name = "circuit", sym_visibility = "public"}> ({
    ^bb0(%arg0: tensor<f64>):
      %0 = "stablehlo.constant"() <{value = dense<2.000000e+00> : tensor<f64>}> : () -> tensor<f64>
      %1 = "stablehlo.multiply"(%0, %arg0) : (tensor<f64>, tensor<f64>) -> tensor<f64>
      %2 = "stablehlo.constant"() <{value = dense<0> : tensor<i64>}> : () -> tensor<i64>
      %3 = "tensor.extract"(%2) : (tensor<i64>) -> i64
      "quantum.device"(%3) {device_name = "LightningSimulator", kwargs = "{'mcmc': False, 'num_burnin': 0, 'kernel_name': None}", lib = "liblightning_qubit_catalyst.so"} : (i64) -> ()
      %4 = "stablehlo.constant"() <{value = dense<2> : tensor<i64>}> : () -> tensor<i64>
      %5 = "quantum.alloc"() {nqubits_attr = 2 : i64} : () -> !quantum.reg
      %6 = "tensor.extract"(%2) : (tensor<i64>) -> i64
      %7 = "quantum.extract"(%5, %6) : (!quantum.reg, i64) -> !quantum.bit
      %8 = "tensor.extract"(%arg0) : (tensor<f64>) -> f64
      %9 = "quantum.custom"(%8, %7) {gate_name = "RY", operandSegmentSizes = array<i32: 1, 1, 0, 0>, resultSegmentSizes = array<i32: 1, 0>} : (f64, !quantum.bit) -> !quantum.bit
      %10 = "stablehlo.constant"() <{value = dense<1> : tensor<i64>}> : () -> tensor<i64>
      %11 = "tensor.extract"(%10) : (tensor<i64>) -> i64
      %12 = "quantum.extract"(%5, %11) : (!quantum.reg, i64) -> !quantum.bit
      %13:2 = "quantum.custom"(%9, %12) {gate_name = "CNOT", operandSegmentSizes = array<i32: 0, 2, 0, 0>, resultSegmentSizes = array<i32: 2, 0>} : (!quantum.bit, !quantum.bit) -> (!quantum.bit, !quantum.bit)
      %14 = "tensor.extract"(%1) : (tensor<f64>) -> f64
      %15 = "quantum.custom"(%14, %13#1) {gate_name = "RX", operandSegmentSizes = array<i32: 1, 1, 0, 0>, resultSegmentSizes = array<i32: 1, 0>} : (f64, !quantum.bit) -> !quantum.bit
      %16 = "tensor.extract"(%2) : (tensor<i64>) -> i64
      %17 = "quantum.insert"(%5, %16, %13#0) : (!quantum.reg, i64, !quantum.bit) -> !quantum.reg
      %18 = "tensor.extract"(%10) : (tensor<i64>) -> i64
      %19 = "quantum.insert"(%17, %18, %15) : (!quantum.reg, i64, !quantum.bit) -> !quantum.reg
      %20 = "quantum.compbasis"(%19) {operandSegmentSizes = array<i32: 0, 1>} : (!quantum.reg) -> !quantum.obs
      %21 = "quantum.probs"(%20) {operandSegmentSizes = array<i32: 1, 0, 0>} : (!quantum.obs) -> tensor<4xf64>
      "quantum.dealloc"(%19) : (!quantum.reg) -> ()
      "quantum.device_release"() : () -> ()
      "func.return"(%21) : (tensor<4xf64>) -> ()
    }) {diff_method = "parameter-shift", llvm.linkage = #llvm.linkage<internal>, quantum.node} : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = () -> (), sym_name = "setup"}> ({
    "quantum.init"() : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = () -> (), sym_name = "teardown"}> ({
    "quantum.finalize"() : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
