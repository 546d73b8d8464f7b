#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidCertificate {
    #[error("the chain is over the limit of 64 KiB, or the key over 16 KiB")]
    TooLarge,
    #[error("the chain holds no PEM block labelled CERTIFICATE")]
    NoCertificate,
    #[error("a certificate of the chain is damaged")]
    DamagedCertificate,
    #[error("the key holds no PEM block with a PKCS#1, SEC1 or PKCS#8 private key")]
    NoKey,
    #[error("the key is damaged")]
    DamagedKey,
    #[error("the key is encrypted, and must be stored without a passphrase")]
    EncryptedKey,
    #[error("the key belongs to no certificate of the chain")]
    KeyMismatch,
}
