! A module procedure and an external one, whose symbols differ from their names.
module mesh
contains
    subroutine refine(n)
        integer, allocatable :: cells(:)
        allocate(cells(n))
        cells = n
        print *, sum(cells)
    end subroutine
end module

subroutine report(n)
    print *, n
end subroutine

program solver
    use mesh
    call refine(10)
    call report(10)
end program
