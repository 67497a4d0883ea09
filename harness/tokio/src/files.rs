//! A node's files, as its process reads them back. The simulator's disk decides what a crash leaves of them.

/// Files that are named by an `F`. As on that disk, naming a file creates it.
pub struct Files<F>(Vec<(F, Vec<u8>)>);

impl<F: Copy + Eq> Files<F> {
    pub fn new(files: &[(F, &[u8])]) -> Self {
        Self(files.iter().map(|&(file, bytes)| (file, bytes.to_vec())).collect())
    }

    pub fn names(&self) -> Vec<F> {
        self.0.iter().map(|&(file, _)| file).collect()
    }

    pub fn read(&self, file: F) -> Option<&[u8]> {
        self.position(file).map(|at| &self.0[at].1[..])
    }

    pub fn open(&mut self, file: F) -> &mut Vec<u8> {
        let at = self.position(file).unwrap_or_else(|| {
            self.0.push((file, Vec::new()));
            self.0.len() - 1
        });
        &mut self.0[at].1
    }

    pub fn write(&mut self, file: F, offset: usize, bytes: &[u8]) {
        let (content, end) = (self.open(file), offset + bytes.len());
        content.resize(content.len().max(end), 0);
        content[offset..end].copy_from_slice(bytes);
    }

    pub fn rename(&mut self, from: F, to: F) {
        let content = std::mem::take(self.open(from));
        self.remove(from);
        *self.open(to) = content;
    }

    pub fn remove(&mut self, file: F) {
        self.0.retain(|&(name, _)| name != file);
    }

    fn position(&self, file: F) -> Option<usize> {
        self.0.iter().position(|&(name, _)| name == file)
    }
}
