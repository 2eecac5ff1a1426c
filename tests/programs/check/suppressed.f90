! Loses an array in a module's procedure, and one in its internal procedure, and one in an external one.
module grid
contains
  subroutine refine(n)
    real(8), pointer, volatile :: cells(:)
    allocate(cells(n))
    nullify(cells)
    call halo
  contains
    subroutine halo
      real(8), pointer, volatile :: edge(:)
      allocate(edge(7))
      nullify(edge)
    end subroutine
  end subroutine
end module

subroutine workspace(n)
  real(8), pointer, volatile :: cells(:)
  allocate(cells(n))
  nullify(cells)
end subroutine

program model
  use grid
  call workspace(30)
  call refine(31)
end program
