// RUN: qopt %s --emit=llvm | FileCheck %s
// RUN: qopt %s --qv-lower-vmap --emit=llvm --allow-unregistered-dialect | llvm-as -o /dev/null
// CHECK: define
// CHECK: fmul
func.func @square(%x: tensor<1024xf64>) -> tensor<1024xf64> {
  %y = "stablehlo.multiply"(%x, %x) : (tensor<1024xf64>, tensor<1024xf64>) -> tensor<1024xf64>
  return %y : tensor<1024xf64>
}
